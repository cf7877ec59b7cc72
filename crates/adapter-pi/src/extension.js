// @NOTICE@
import { spawn } from "node:child_process"
import { json } from "node:stream/consumers"

const IS_OMP = "@AGENT@" === "omp"
const QUOTA = "anthropic-ratelimit-unified-"

// Gives an event to `segue hook`, and shows its answer. Returns false if there was none.
const tell = async (event, { cwd, sessionManager, ui }) => {
  const child = spawn(@PROGRAM@, ["hook", "@AGENT@"], { cwd, stdio: ["pipe", "pipe", "ignore"] })
  const request = { session_id: sessionManager.getSessionId(), ...event }
  child.on("error", () => {}).stdin.on("error", () => {}).end(JSON.stringify(request))
  const { reason, systemMessage } = await json(child.stdout).catch(() => ({}))
  if (reason ?? systemMessage) ui.notify(reason ?? systemMessage)
  return Boolean(reason ?? systemMessage)
}

export default (pi) => {
  let used_percent
  // Pi tells a typed `!` command no session.
  for (const event of IS_OMP ? ["session_start", "session_switch", "session_branch"] : ["session_start"]) {
    pi.on(event, (_, { sessionManager }) => {
      process.env.SEGUE_PI_SESSION = sessionManager.getSessionId()
    })
  }
  // The prompt's text stays here: segue needs to know only that a turn begins.
  pi.on("before_agent_start", async (_, context) => void (await tell({ prompt: "" }, context)))
  // Pi stores neither the reset nor the share used, which only the headers have.
  pi.on("after_provider_response", async ({ status, headers }, context) => {
    const shares = ["5h", "7d"].map((window) => 100 * headers[`${QUOTA}${window}-utilization`]).filter(Number.isFinite)
    used_percent = status === 200 && shares.length ? Math.round(Math.max(...shares)) : undefined
    if (status !== 429 || headers[`${QUOTA}status`] !== "rejected") return
    const resets_at = 1000 * headers[`${QUOTA}reset`]
    await tell({ hook_event_name: "Stalled", last_assistant_message: "usage_limit_reached", resets_at }, context)
  })
  const settled = IS_OMP ? "agent_end" : "agent_settled"
  pi.on(settled, async (_, context) => void (await tell({ hook_event_name: "Stop", used_percent }, context)))
  pi.registerCommand("segue", {
    description: "Continue this session in another agent",
    handler: async (command_args, context) => {
      await context.waitForIdle()
      const isAnswered = await tell({ command_name: "segue", command_args }, context)
      if (!isAnswered) context.ui.notify("segue did not answer; run `segue setup` again.")
    },
  })
}

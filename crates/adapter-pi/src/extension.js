// @NOTICE@
import { spawn } from "node:child_process"
import { json } from "node:stream/consumers"

export default (pi) => {
  // Pi tells a typed `!` command no session.
  pi.on("session_start", (_, { sessionManager }) => {
    process.env.SEGUE_PI_SESSION = sessionManager.getSessionId()
  })
  pi.registerCommand("segue", {
    description: "Continue this session in another agent",
    handler: async (command_args, { cwd, sessionManager, ui }) => {
      const child = spawn(@PROGRAM@, ["hook", "pi"], { cwd, stdio: ["pipe", "pipe", "ignore"] })
      const request = { session_id: sessionManager.getSessionId(), command_name: "segue", command_args }
      child.on("error", () => {}).stdin.on("error", () => {}).end(JSON.stringify(request))
      const answer = await json(child.stdout).catch(() => ({}))
      ui.notify(answer.reason ?? "segue did not answer; run `segue setup` again.")
    },
  })
}

// @NOTICE@
import { execFile } from "node:child_process"

const description = "Continue this session in another agent"
// A retry that is further off than this many milliseconds is a wait for the plan to reset.
const LONG_WAIT = 60000

// Gives an event to `segue hook`, and returns the text to show, if any.
const tell = (event, cwd) =>
  new Promise((resolve) => {
    const child = execFile(@PROGRAM@, ["hook", "@AGENT@"], { cwd }, (_, output) => {
      try {
        const { reason, systemMessage } = JSON.parse(output)
        resolve(reason ?? systemMessage)
      } catch {
        resolve(undefined)
      }
    })
    child.stdin.on("error", () => {}).end(JSON.stringify(event))
  })

const handOver = async (session_id, command_args, cwd) =>
  (await tell({ session_id, command_name: "segue", command_args }, cwd)) ??
  "segue did not answer; run `segue setup` again."

const server = async ({ client, directory }) => {
  const show = (message) => client.tui.showToast({ body: { message, variant: "info", duration: 60000 } })
  const report = async (session_id, event) => {
    const message = await tell({ session_id, ...event }, directory)
    if (message) await show(message).catch(() => {})
  }
  // A sub-agent has a session of its own. This finds the one that the person is in.
  const mainSession = async (id) => {
    const { data } = await client.session.get({ path: { id } }).catch(() => ({}))
    return data?.parentID ? mainSession(data.parentID) : id
  }
  const reportIfMain = async (id, event) => {
    if ((await mainSession(id)) === id) await report(id, event)
  }
  return {
    config: async (config) => {
      config.command ??= {}
      config.command.segue = { template: "/segue $ARGUMENTS", description }
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },
    // The prompt's text stays here: segue needs to know only that a turn begins.
    "chat.message": ({ sessionID }) => reportIfMain(sessionID, { prompt: "" }),
    // At a limit OpenCode sleeps until the reset, and stores nothing that says so.
    event: async ({ event: { type, properties } }) => {
      if (type === "session.idle") return reportIfMain(properties.sessionID, { hook_event_name: "Stop" })
      if (type !== "session.status" || properties.status.type !== "retry") return
      const { attempt, message, next, action } = properties.status
      const resets_at = next - Date.now() > LONG_WAIT ? next : undefined
      if (!resets_at && attempt < 3) return
      const last_assistant_message = `${message} ${action?.reason ?? ""}`
      await report(await mainSession(properties.sessionID), { hook_event_name: "Stalled", last_assistant_message, resets_at })
    },
    "command.execute.before": async ({ command, sessionID, arguments: words }) => {
      if (command !== "segue") return
      const message = await handOver(sessionID, words, directory)
      await show(message)
      // Nothing else keeps the command from the model.
      throw new Error(message)
    },
  }
}

export default {
  id: "segue",
  // OpenCode 1
  server,
  // OpenCode 2, where only a failure is shown without becoming part of the conversation
  setup: async ({ command, location }) => {
    const execute = async ({ sessionID, prompt }) => {
      throw new Error(await handOver(sessionID, prompt.text, location.directory))
    }
    await command.transform((commands) => commands.add({ name: "segue", description, execute }))
  },
}

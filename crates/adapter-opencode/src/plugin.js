// @NOTICE@
import { execFile } from "node:child_process"

const description = "Continue this session in another agent"

const handOver = (session_id, command_args, cwd) =>
  new Promise((resolve) => {
    const child = execFile(@PROGRAM@, ["hook", "opencode"], { cwd }, (_, output) => {
      try {
        resolve(JSON.parse(output).reason)
      } catch {
        resolve("segue did not answer; run `segue setup` again.")
      }
    })
    child.stdin.on("error", () => {}).end(JSON.stringify({ session_id, command_name: "segue", command_args }))
  })

export default {
  id: "segue",
  // OpenCode 1
  server: async ({ client, directory }) => ({
    config: async (config) => {
      config.command ??= {}
      config.command.segue = { template: "/segue $ARGUMENTS", description }
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },
    "command.execute.before": async ({ command, sessionID, arguments: words }) => {
      if (command !== "segue") return
      const message = await handOver(sessionID, words, directory)
      await client.tui.showToast({ body: { message, variant: "info", duration: 60000 } })
      // Nothing else keeps the command from the model.
      throw new Error(message)
    },
  }),
  // OpenCode 2, where only a failure is shown without becoming part of the conversation
  setup: async ({ command, location }) => {
    const execute = async ({ sessionID, prompt }) => {
      throw new Error(await handOver(sessionID, prompt.text, location.directory))
    }
    await command.transform((commands) => commands.add({ name: "segue", description, execute }))
  },
}

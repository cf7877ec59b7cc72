// @NOTICE@
import { execFile } from "node:child_process"

// Gives the command to `segue hook`, and returns the text to show.
const handOver = (session_id, command_args, cwd) =>
  new Promise((resolve) => {
    const child = execFile(@PROGRAM@, ["hook", "cline"], { cwd }, (_, output) => {
      try {
        resolve(JSON.parse(output).reason)
      } catch {
        resolve("segue did not answer; run `segue setup` again.")
      }
    })
    child.stdin.on("error", () => {}).end(JSON.stringify({ session_id, command_name: "segue", command_args }))
  })

export default {
  name: "segue",
  manifest: { capabilities: ["commands"] },
  setup(api, { session, workspaceInfo }) {
    api.registerCommand({
      name: "segue",
      description: "Continue this session in another agent",
      handler: (words) => handOver(session?.sessionId ?? "", words, workspaceInfo?.rootPath),
    })
  },
}

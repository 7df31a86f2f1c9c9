// A small wrapper of agy that checks what has to be checked.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

/**
 * @param {string} prompt
 * @param {{ env?: NodeJS.ProcessEnv, seconds?: number }} options
 * @returns {Promise<string>}
 */
export async function ask(prompt, { env, seconds = 600 } = {}) {
  const args = [`--print=${prompt}`, "--output-format=json", `--print-timeout=${seconds}s`];
  // --print-timeout does not cover start-up or exit, so there is a timer of our own as well.
  const limits = { timeout: seconds * 2 * 1000, killSignal: /** @type {const} */ ("SIGKILL"), maxBuffer: Infinity };
  const running = promisify(execFile)("agy", args, { env, ...limits });
  running.child.stdin?.end();
  const { stdout, stderr } = await running;
  const { status, response, denied_actions } = JSON.parse(stdout);
  if (status !== "SUCCESS" || denied_actions?.length || !response.trim() || stderr.includes("print timeout after")) {
    throw new Error(stderr.trim() || "agy gave no answer");
  }
  return response.trim();
}

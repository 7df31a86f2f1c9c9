#!/usr/bin/env node
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { binary } = require(".");

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  // On Windows the console has told the child already, and `kill` would give it no time to clean up.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => {
  console.error(`error: cannot start agy-conform: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));

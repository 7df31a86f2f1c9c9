// Drives `agy acp` through the official TypeScript SDK, and prints what came of each turn as JSON.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream } from "@agentclientprotocol/sdk";

const cwd = process.cwd();
const seen = [];
let updates = [];
let choice = "";
let onText = () => {};

/** @param {string | null} stop */
function take(stop) {
  const texts = updates.filter((update) => update.sessionUpdate.endsWith("_message_chunk"));
  const status = updates.findLast((update) => update.sessionUpdate === "tool_call_update")?.status ?? null;
  seen.push({ stop, text: texts.map((update) => update.content.text).join(""), status });
  updates = [];
}

/** @param {(agent: import("@agentclientprotocol/sdk").ClientContext) => Promise<void>} work */
async function withAgy(work) {
  const agy = spawn("agy", ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(agy, "exit");
  await client({ name: "interop" })
    .onRequest(methods.client.session.requestPermission, ({ params }) => ({
      outcome: { outcome: "selected", optionId: params.options.find((option) => option.kind === choice).optionId },
    }))
    .onNotification(methods.client.session.update, ({ params }) => {
      updates.push(params.update);
      if (params.update.sessionUpdate === "agent_message_chunk") onText();
    })
    .connectWith(ndJsonStream(Writable.toWeb(agy.stdin), Readable.toWeb(agy.stdout)), async (agent) => {
      await agent.request(methods.agent.initialize, { protocolVersion: 1 });
      await work(agent);
    });
  agy.stdin.end();
  await exited;
}

await withAgy(async (agent) => {
  const { session } = methods.agent;
  const { sessionId } = await agent.request(session.new, { cwd, mcpServers: [] });
  await agent.request(session.setConfigOption, { sessionId, configId: "model", value: "gemini-3.8-flash" });
  /** @param {string} text */
  const prompt = async (text) => take((await agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason);
  await prompt("answer.");
  choice = "allow_once";
  await prompt("allow.");
  choice = "reject_once";
  await prompt("deny.");
  onText = () => agent.notify(session.cancel, { sessionId });
  await prompt("cancel.");
  onText = () => {};
});
await withAgy(async (agent) => {
  const { sessions } = await agent.request(methods.agent.session.list, {});
  await agent.request(methods.agent.session.load, { sessionId: sessions[0].sessionId, cwd, mcpServers: [] });
  take(null);
});
console.log(JSON.stringify(seen));

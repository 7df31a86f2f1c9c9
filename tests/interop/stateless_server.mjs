// A server on the second-generation SDK that speaks only the protocol without `initialize`.
// It serves HTTP when PORT is set, and stdio otherwise.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

function build() {
  const server = new McpServer({ name: "stateless", version: "1" });
  server.registerTool("word", {}, () => ({ content: [{ type: "text", text: "FIG-4" }] }));
  return server;
}

if (process.env.PORT) {
  const handler = createMcpHandler(build, { legacy: "reject" });
  createServer(async (request, response) => {
    const { method, headers, url } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    const answer = await handler.fetch(new Request(`http://localhost${url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }).listen(process.env.PORT, "127.0.0.1", () => console.error("listening"));
} else {
  serveStdio(build, { legacy: "reject" });
}

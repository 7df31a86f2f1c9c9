import assert from "node:assert/strict";
import test from "node:test";
import { fakeAgy } from "agy-conform";
import { ask } from "./wrapper.mjs";

test("an answer", async (t) => {
  const agy = fakeAgy({ script: { step: [{ prompt: "sky", model: [{ say: "파랗다" }] }] } });
  t.after(agy.remove);
  assert.equal(await ask("The sky?", { env: agy.env }), "파랗다");
  assert.deepEqual(agy.calls[0].prompts, ["The sky?"]);
});

for (const version of ["1.3.3", "latest"]) {
  for (const situation of ["denied", "timeout-partial", "quota"]) {
    test(`${situation} on ${version} is an error`, async (t) => {
      const agy = fakeAgy({ version, situation });
      t.after(agy.remove);
      await assert.rejects(ask("Run the tests", { env: agy.env }));
      assert.ok(agy.calls[0].happened);
    });
  }
}

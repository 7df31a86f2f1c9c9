// Builds the npm package: node packaging/npm/build.mjs [--out DIR] [--binary linux-x64=PATH]...
// Without --binary it builds this machine's with cargo.

import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const here = path.dirname(fileURLToPath(import.meta.url));
const root = path.join(here, "..", "..");
const { values } = parseArgs({ options: { out: { type: "string" }, binary: { type: "string", multiple: true } } });

/** @param {string[]} args */
const cargo = (args) => execFileSync("cargo", args, { cwd: root, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
// The workspace's version is the first in the file. With --binary there may be no cargo to ask.
const version = fs.readFileSync(path.join(root, "Cargo.toml"), "utf8").match(/^version = "(.+)"/m)?.[1];
if (!version) throw new Error("Cargo.toml has no version");

function buildForThisMachine() {
  cargo(["build", "--release", "--locked", "--bin", "agy-conform"]);
  const metadata = JSON.parse(cargo(["metadata", "--no-deps", "--format-version=1"]));
  const name = process.platform === "win32" ? "agy-conform.exe" : "agy-conform";
  return `${process.platform}-${process.arch}=${path.join(metadata.target_directory, "release", name)}`;
}

const binaries = values.binary ?? [buildForThisMachine()];
const stage = fs.mkdtempSync(path.join(os.tmpdir(), "agy-conform-npm-"));
try {
  fs.cpSync(here, stage, { recursive: true });
  for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) fs.copyFileSync(path.join(root, licence), path.join(stage, licence));
  for (const given of binaries) {
    const [, platform, file] = given.match(/^(\w+-\w+)=(.+)$/) ?? [];
    if (!file) throw new Error(`--binary takes PLATFORM-ARCH=PATH, such as linux-x64=agy-conform, not ${given}`);
    const copy = path.join(stage, "vendor", platform, platform.startsWith("win32") ? "agy-conform.exe" : "agy-conform");
    fs.cpSync(file, copy, { dereference: true });
    fs.chmodSync(copy, 0o755);
  }
  const manifest = JSON.parse(fs.readFileSync(path.join(here, "package.json"), "utf8"));
  fs.writeFileSync(path.join(stage, "package.json"), JSON.stringify({ ...manifest, version }, null, 2) + "\n");

  const tarball = execSync("npm pack --silent", { cwd: stage, encoding: "utf8" }).trim();
  const destination = path.resolve(values.out ?? path.join(root, "dist"), tarball);
  fs.cpSync(path.join(stage, tarball), destination);
  console.log(destination);
} finally {
  fs.rmSync(stage, { recursive: true });
}

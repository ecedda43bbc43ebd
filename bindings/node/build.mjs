// Builds dist/. CARGO_ARGS takes the place of `--release`. PREBUILT names a folder that has the addon already.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import ts from "typescript";

const run = (program, args, stdout) =>
  execFileSync(program, args, { encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", stdout, "inherit"] });

function compile() {
  const args = (process.env.CARGO_ARGS ?? "--release").split(" ").filter(Boolean);
  const messages = run(
    "cargo",
    ["build", "--locked", "-primeid-node", "--message-format=json-render-diagnostics", ...args],
    "pipe",
  );
  const built = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return built.find((message) => message.target?.name === "rimeid_node").filenames[0];
}

const addon = process.env.PREBUILT ? `${process.env.PREBUILT}/librimeid_node.so` : compile();

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
copyFileSync(addon, `dist/rimeid.${process.platform}-${process.arch}.node`);
for (const name of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${name}`, `dist/${name}`);
run(process.execPath, ["node_modules/typescript/bin/tsc"], "inherit");

// The package is CommonJS, so that `import` and `require` share one default generator. Drizzle has two
// builds with types that do not mix, so its one file needs two as well.
const compilerOptions = { module: "esnext", target: "es2022" };
const drizzle = ts.transpileModule(readFileSync("lib/drizzle.ts", "utf8"), { compilerOptions });
writeFileSync("dist/drizzle.mjs", drizzle.outputText);
copyFileSync("dist/drizzle.d.ts", "dist/drizzle.d.mts");

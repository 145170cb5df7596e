// Bundles src/ into dist/, which is committed so that `go install` needs no Node.
// With --check it writes nothing, and fails if dist/ is not what src/ gives.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";

process.chdir(import.meta.dirname);
const { outputFiles } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: { console: "src/main.tsx" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  legalComments: "none",
  write: false,
});

const read = (path) => readFileSync(path, "utf8");
const files = new Map(outputFiles.map((file) => [basename(file.path), file.text]));
for (const name of ["index.html", "icon.svg"]) files.set(name, read(`src/${name}`));
const bundled = Object.entries(JSON.parse(read("package.json")).dependencies);
files.set("NOTICES.txt", bundled.map(([name, version]) => `${name} ${version}\n\n${read(`node_modules/${name}/LICENSE`)}`).join("\n\n"));

mkdirSync("dist", { recursive: true });
for (const [name, text] of files) {
  const path = `dist/${name}`;
  if (existsSync(path) && read(path) === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is stale; run make console`);
    process.exitCode = 1;
  } else {
    writeFileSync(path, text);
  }
}

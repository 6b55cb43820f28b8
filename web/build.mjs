// Bundles the page into the Python package. hatch_build.py runs this.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const outdir = "../src/kubesim/static";

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: [{ in: "src/main.tsx", out: "app" }, "src/index.html", "src/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  assetNames: "font",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox121", "safari17.5"],
  metafile: true,
  outdir,
});

const folders = Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
const notices = [...new Set(folders)].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  if (!file) throw new Error(`${folder} has no licence file`);
  return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
writeFileSync(`${outdir}/licenses.txt`, notices.join("\n\n"));

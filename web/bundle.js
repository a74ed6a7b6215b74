// Usage: node bundle.js FOLDER. Writes the files that the executable embeds.
import { build } from "esbuild";

await build({
  entryPoints: { app: "src/app.tsx", index: "src/index.html", icon: "src/icon.svg" },
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: process.argv[2],
  bundle: true,
  minify: true,
  target: "es2022",
  logLevel: "warning",
});

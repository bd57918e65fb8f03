// `npm start` and `npm run build`.

import { parseArgs } from "node:util";

import { build, serve } from "./site.ts";

const { values } = parseArgs({
  options: {
    dev: { type: "boolean" },
    serve: { type: "boolean" },
    port: { type: "string", default: "8000" },
  },
});
await build(values.dev ? "dev" : "web");
if (values.serve) console.log(`joinlab is at ${(await serve(Number(values.port))).address}`);

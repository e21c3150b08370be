import { defineConfig } from "vite";

export default defineConfig({
  // The server may have a base path.
  base: "./",
  // The content security policy allows nothing inline.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 1500, license: { fileName: "licenses.md" } },
});

import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

const server = process.env.RUNWALL_URL ?? "http://127.0.0.1:7070";

export default defineConfig({
  base: "/dashboard/",
  plugins: [react()],
  // The package's "module" field names a file that it does not ship.
  resolve: { alias: { "@xterm/headless": "@xterm/headless/lib-headless/xterm-headless.mjs" } },
  // The server's content security policy allows no data: addresses.
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 700 },
  server: { proxy: { "/api": { target: server }, "/signin": { target: server } } },
  test: { include: ["src/**/*.test.ts"] },
});

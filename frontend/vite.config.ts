import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

const server = process.env.RUNWALL_URL ?? "http://127.0.0.1:7070";

export default defineConfig({
  base: "/dashboard/",
  plugins: [react()],
  // The package's "module" field names a file that it does not ship.
  resolve: { alias: { "@xterm/headless": "@xterm/headless/lib-headless/xterm-headless.mjs" } },
  build: {
    // The server's content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    // All that the first page needs is one file, and not one for each module that it shares with a later page.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "shell", tags: ["$initial"] }] } } },
  },
  server: { proxy: { "/api": { target: server }, "/signin": { target: server } } },
  test: { include: ["src/**/*.test.ts"] },
});

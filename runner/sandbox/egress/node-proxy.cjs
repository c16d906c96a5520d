// Loaded into every Node process of a fenced run: sends fetch through Runwall's proxy.
"use strict";

const globalDispatcher = Symbol.for("undici.globalDispatcher.1");

// Opens a tunnel for undici, the HTTP client behind fetch.
function connect({ hostname, protocol, port, servername }, done) {
  const proxy = new URL(process.env.HTTPS_PROXY);
  const secure = protocol === "https:";
  const host = hostname.replace(/^\[|\]$/g, "");
  const path = `${host.includes(":") ? `[${host}]` : host}:${port || (secure ? 443 : 80)}`;
  require("node:http")
    .request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path, agent: false })
    .once("error", done)
    .once("connect", (response, socket) => {
      if (response.statusCode !== 200) {
        socket.destroy();
        return done(new Error(response.statusMessage));
      }
      if (!secure) return done(null, socket);
      const name = servername || (require("node:net").isIP(host) ? undefined : host);
      const tls = require("node:tls").connect({ socket, host, servername: name, ALPNProtocols: ["http/1.1"] });
      tls.once("error", done).once("secureConnect", () => done(null, tls.off("error", done)));
    })
    .end();
}

// Node loads undici on first use, which takes too long to do in every process.
const direct = globalThis.fetch;
if (direct) {
  let tunnels;
  globalThis.fetch = function fetch(resource, options) {
    new Headers(); // loads undici
    const standing = globalThis[globalDispatcher];
    const Agent = standing?.constructor;
    if (Agent?.name !== "Agent" || options?.dispatcher || !process.env.HTTPS_PROXY) return direct(resource, options);
    tunnels ??= new Agent({ connect });
    return direct(resource, { ...options, dispatcher: tunnels });
  };
}

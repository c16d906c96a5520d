import { type ReactNode, useEffect } from "react";
import { Logo } from "./Logo";
import { ProviderButtons } from "./ProviderButtons";

const REMEMBER_SECONDS = 3600;

/** Explains how to sign in. It keeps its address, and leaves it in a cookie for the sign-in link to lead back to. */
export function SignedOut(): ReactNode {
  useEffect(() => {
    const next = encodeURIComponent(location.pathname + location.search);
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
    document.cookie = `runwall_next=${next}; path=/; max-age=${REMEMBER_SECONDS}; samesite=lax`;
  }, []);
  return (
    <div className="card stack">
      <title>Sign in · Runwall</title>
      <Logo />
      <h1>Sign in</h1>
      <ProviderButtons />
      <p>A one-time link signs you in without a password. Get one from a terminal:</p>
      <pre>runwall open</pre>
      <p className="muted">
        With no token of your own, ask an admin to run <code>runwall user add NAME --role viewer</code> and send you the
        link. Open it in this browser, and it brings you back to this page.
      </p>
    </div>
  );
}

import { useQuery } from "@tanstack/react-query";
import { LogIn } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "../api/http";
import type { SignInProvider } from "../api/wire.gen";

async function fetchProviders(): Promise<SignInProvider[]> {
  const response = await call("/signin/providers");
  return (await response.json()) as SignInProvider[];
}

/** Offers the server's OpenID Connect provider, if it has one. Signing in there leads back to this address. */
export function ProviderButtons(): ReactNode {
  const { data: providers } = useQuery({ queryKey: ["providers"], queryFn: fetchProviders });
  const query = new URLSearchParams({ next: location.pathname + location.search });
  return providers?.map(({ name, url }) => (
    <a key={url} className="button primary" href={`${url}?${query}`}>
      <LogIn aria-hidden />
      Sign in with {name}
    </a>
  ));
}

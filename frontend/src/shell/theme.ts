import { useLayoutEffect } from "react";
import { choiceSetting } from "../ui/setting";
import { useSignal } from "../ui/signal";

const theme = choiceSetting("theme", ["system", "dark", "light"]);

/** Applies the chosen theme to the page, and returns the choice. */
export function useTheme(): string {
  const chosen = useSignal(theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen;
  }, [chosen]);
  return chosen;
}

/** Changes to the other theme. Choosing the system's own goes back to following the system. */
export function toggleTheme(): void {
  const system = matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark";
  const shown = theme.get() === "system" ? system : theme.get();
  const other = shown === "dark" ? "light" : "dark";
  theme.choose(other === system ? "system" : other);
}

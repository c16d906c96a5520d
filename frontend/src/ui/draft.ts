import { type Dispatch, type SetStateAction, useEffect, useState } from "react";

/** Something typed and not yet saved, which this tab keeps through a reload. A component must keep to one name. */
export function useDraft<T>(name: string): [T | undefined, Dispatch<SetStateAction<T | undefined>>] {
  const key = `runwall.draft.${name}`;
  const [draft, setDraft] = useState(() => attempt(() => JSON.parse(sessionStorage.getItem(key) ?? "") as T));
  useEffect(() => {
    attempt(() =>
      draft === undefined ? sessionStorage.removeItem(key) : sessionStorage.setItem(key, JSON.stringify(draft)),
    );
  }, [key, draft]);
  return [draft, setDraft];
}

function attempt<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined; // nothing is stored, or storage is blocked or full
  }
}

import type { ReactNode } from "react";

export function Logo(): ReactNode {
  return (
    <div className="logo">
      <img src={`${import.meta.env.BASE_URL}icon.svg`} alt="" width={22} height={22} />
      <span>Runwall</span>
    </div>
  );
}

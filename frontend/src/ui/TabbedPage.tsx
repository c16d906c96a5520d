import type { ReactNode } from "react";
import { useParams } from "wouter";
import { Page } from "./Page";
import { Tabs } from "./Tabs";

interface TabbedPageProps {
  title: string;
  /** The page's own path. A tab's is that and its label, in lower case, which the route calls `tab`. */
  base: string;
  /** What each tab shows, by its label. The first is shown where the address names none. */
  tabs: Record<string, ReactNode>;
}

export function TabbedPage({ title, base, tabs }: TabbedPageProps): ReactNode {
  const { tab } = useParams();
  const labels = Object.keys(tabs);
  const shown = labels.find((label) => label.toLowerCase() === tab) ?? labels[0] ?? "";
  const links = labels.map((label) => ({ label, href: `${base}/${label.toLowerCase()}`, current: label === shown }));
  return (
    <Page title={title}>
      <Tabs label={title} tabs={links} />
      {tabs[shown]}
    </Page>
  );
}

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../api/http";
import { useMay } from "../api/me";
import { queryClient } from "../api/queries";
import type { Assistant } from "../api/wire.gen";
import { NewAppButton } from "../apps/NewAppButton";
import { optionsOf, Select } from "../ui/fields";
import { Page } from "../ui/Page";
import { useParam } from "../ui/params";
import { ErrorNotice } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { useAgentNames, useAssistant } from "./api";
import { NewChatButton } from "./NewChatButton";
import { SessionList } from "./SessionList";

export function SessionsPage(): ReactNode {
  const personal = useParam("personal") !== null;
  const agents = useAgentNames("").toSorted();
  const assistant = useAssistant().data?.agent ?? "";
  const setAssistant = useMutation({
    mutationFn: (agent: string) => api<Assistant>("/assistant", { method: "PUT", body: { agent } }),
    onSuccess: (saved) => queryClient.setQueryData(["assistant"], saved),
  });
  const actions = (
    <>
      {useMay("manage") && (
        <Select
          label="Default assistant"
          layout="inline"
          options={optionsOf(agents)}
          value={assistant}
          onChange={(agent) => setAssistant.mutate(agent)}
        />
      )}
      <NewAppButton />
      <NewChatButton />
    </>
  );
  return (
    <Page title="Sessions" actions={actions}>
      <Tabs
        label="Sessions"
        tabs={[
          { href: "/sessions", label: "All", current: !personal },
          { href: "/sessions?personal=1", label: "Personal", current: personal },
        ]}
      />
      <ErrorNotice error={setAssistant.error} />
      <SessionList personal={personal} />
    </Page>
  );
}

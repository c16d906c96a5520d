import { Circle, CircleCheck, CircleDot, CircleX, ListTodo, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SessionTasks } from "../api/wire.gen";
import { runPagePath } from "../replay/paths";
import { sessionPath } from "../sessions/api";
import { useScreen } from "../sessions/screen";
import { StatusBadge } from "../ui/badges";
import { Empty } from "../ui/states";
import { Fetched, Whose } from "./Fetched";

const icons: Record<string, LucideIcon> = { pending: Circle, running: CircleDot, completed: CircleCheck };

export function TasksPanel(): ReactNode {
  return (
    <Fetched<SessionTasks> path={sessionPath(useScreen().session.id, "tasks")}>
      {({ todos, background }) =>
        todos.length + background.length === 0 ? (
          <Empty icon={ListTodo} title="No tasks">
            <p>An agent's to-do list shows here, and the commands that it leaves running in the background.</p>
          </Empty>
        ) : (
          <div className="workbench-content">
            {todos.length > 0 && (
              <h3>
                To do · {todos.filter(({ status }) => status === "completed").length} of {todos.length} done
              </h3>
            )}
            <ul className="workbench-list">
              {todos.map((todo, index) => {
                const Icon = icons[todo.status] ?? CircleX;
                return (
                  <li key={index} className={`todo ${todo.status}`}>
                    <Icon role="img" aria-label={todo.status} />
                    <span>{todo.text}</span>
                    <Whose conversation={todo.conversation} />
                  </li>
                );
              })}
            </ul>
            {background.length > 0 && <h3>In the background</h3>}
            <ul className="workbench-list">
              {background.map((tool) => (
                <li key={tool.id}>
                  <Link className="truncate mono" href={runPagePath(tool.id)}>
                    {tool.name === "shell" ? tool.spec.command?.at(-1) : tool.spec.command?.join(" ")}
                  </Link>
                  <StatusBadge status={tool.status} />
                </li>
              ))}
            </ul>
          </div>
        )
      }
    </Fetched>
  );
}

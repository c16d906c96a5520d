import { Component, type ReactNode } from "react";
import { Failure } from "../ui/states";

/** Keeps the sidebar when a page fails, as it does when an upgraded server no longer has the page's script. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}

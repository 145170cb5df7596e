import { useApi } from "../../api";

export type State = "waiting" | "approved" | "denied" | "expired" | "withdrawn" | "abandoned";

export interface Approval {
  id: string;
  state: State;
  time: string;
  seconds_left: number;
  ended?: string;
  user: string;
  user_name: string;
  client: string;
  profile: string;
  server: string;
  tool: string;
  door: string;
  decided_by: string;
  decided_by_name: string;
  reason: string;
  preview: string;
  /** All of the arguments, as text. Only a single approval has it, while it waits. */
  shown?: string;
}

export interface ApprovalList {
  count: number;
  waiting: Approval[];
  recent: Approval[];
  timeout_seconds: number;
}

/** How many calls wait. It also counts in a hidden tab, whose title is then the only sign. */
export function useWaitingCount(allowed: boolean): number {
  const { data, error } = useApi<{ count: number }>(allowed ? "approvals/count" : null, { every: 1000, whileHidden: true });
  return error === undefined ? (data?.count ?? 0) : 0;
}

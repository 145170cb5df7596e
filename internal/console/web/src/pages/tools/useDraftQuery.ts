import { useEffect, useState } from "preact/hooks";
import { api } from "../../api";
import { messageOf } from "../../format";

export interface Answer<T> {
  /** The last good answer, which stays while a later draft is on its way or refused. */
  data: T | undefined;
  error: string | undefined;
  pending: boolean;
}

/** Posts a draft once it has rested for delay milliseconds, and again when generation changes. */
export function useDraftQuery<T>(path: string, body: unknown, delay: number, generation: number): Answer<T> {
  const request = JSON.stringify([path, body]);
  const [state, setState] = useState<{ request?: string; data?: T | undefined; error?: string }>({});
  useEffect(() => {
    const abort = new AbortController();
    const ask = async (): Promise<void> => {
      try {
        setState({ request, data: await api<T>(path, body, abort.signal) });
      } catch (error) {
        if (!abort.signal.aborted) setState(({ data }) => ({ request, data, error: messageOf(error) }));
      }
    };
    const timer = setTimeout(() => void ask(), state.request === undefined ? 0 : delay);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [request, generation]);
  return { data: state.data, error: state.error, pending: state.request !== request };
}

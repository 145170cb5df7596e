import { createContext } from "preact";
import { useContext } from "preact/hooks";

export interface Status {
  version: string;
  config: string;
  config_error?: string;
  profiles: string[];
  /** Grows whenever the menu may have changed. */
  generation: number;
}

export const StatusContext = createContext<Status>({ version: "", config: "", profiles: [], generation: 0 });

export const useStatus = (): Status => useContext(StatusContext);

import type { JSX } from "preact";
import { api, useApi, type Loaded } from "../../api";
import { messageOf } from "../../format";
import { toast } from "../../ui/toast";

interface Login {
  server: string;
  machine: boolean;
  logged_in: boolean;
  asked: boolean;
  issuer?: string;
  wanted?: string[];
}

export type Logins = Loaded<{ logins: Login[] }>;

export function useLogins(): Logins {
  return useApi("logins", { every: 2000 });
}

/** Shows only for a server that has a login, or has asked for one. */
export function LoginButton({ server, down, logins }: { server: string; down: boolean; logins: Logins }): JSX.Element | null {
  const login = logins.data?.logins.find((one) => one.server === server);
  if (login === undefined || login.machine || !login.asked) return null;
  const logIn = async (): Promise<void> => {
    const tab = window.open(); // now, since a browser allows it only straight after the click
    try {
      const { url } = await api<{ url: string }>("logins/begin", { server });
      if (tab !== null) tab.opener = null;
      (tab ?? window).location.assign(url);
    } catch (error) {
      tab?.close();
      toast(`${server}: ${messageOf(error)}`, "bad");
    }
  };
  const logOut = async (): Promise<void> => {
    try {
      const { warning } = await api<{ warning?: string }>("logins/end", { server });
      toast(warning === undefined ? `Logged out of ${server}` : `Logged out of ${server}, but ${warning}`);
      logins.reload();
    } catch (error) {
      toast(messageOf(error), "bad");
    }
  };
  if (login.logged_in && login.wanted === undefined && !down) {
    return <button type="button" class="quiet" aria-label={`Log out of ${server}`} title={`Logged in at ${login.issuer ?? ""}`} onClick={() => void logOut()}>Log out</button>;
  }
  return <button type="button" aria-label={`Log in to ${server}`} title={login.wanted && `It needs more permission: ${login.wanted.join(" ")}`} onClick={() => void logIn()}>Log in</button>;
}

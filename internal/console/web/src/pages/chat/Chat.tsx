import "./chat.css";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api, useApi, withQuery } from "../../api";
import { formatCount, formatTime, messageOf } from "../../format";
import { href, Link, navigate, setQuery, useRoute } from "../../router";
import { useStatus } from "../../status";
import { CodeBlock, revealInvisible } from "../../ui/code";
import { Dialog } from "../../ui/controls";
import { Icon } from "../../ui/Icon";
import { Await, Empty, Page } from "../../ui/layout";
import { toast } from "../../ui/toast";
import type { Post } from "./CallView";
import { Composer } from "./Composer";
import { Conversation } from "./Conversation";
import type { Listing, View } from "./types";
import { useConversation } from "./useConversation";

const exampleModel = 'models:\n  local: {url: "http://127.0.0.1:8080/v1"}';

/** What a widget keeps is sent in order, and ahead of the message that it should go with. */
let kept: Promise<unknown> = Promise.resolve();

const postTo = (id: string): Post => (route, body) => {
  const sent = kept.then(() => api(`chats/${encodeURIComponent(id)}/${route}`, body));
  if (route === "widget") kept = sent.catch(() => undefined);
  return sent;
};
const complain = (error: unknown): void => toast(messageOf(error), "bad");

/** A conversation keeps its profile: opening one shows that profile, and choosing another starts a new one. */
function useOwnProfile(id: string, view: View | undefined, profile: string): boolean {
  const settled = useRef("");
  useEffect(() => {
    if (view === undefined) settled.current = "";
    else if (view.profile === profile) settled.current = id;
    else if (settled.current === id) navigate(href("chat"));
    else setQuery({ profile: view.profile });
  }, [id, view?.profile, profile]);
  return view?.profile === profile;
}

function Chats({ chats, current }: { chats: Listing["chats"]; current: string }): JSX.Element {
  return (
    <nav class="card chats" aria-label="Conversations">
      {chats.length === 0 && <p class="muted small">Your conversations are kept here.</p>}
      {chats.map(({ id, title, changed }) => (
        <Link key={id} to={href("chat", id)} aria-current={id === current ? "page" : undefined}>
          <span class="clip">{revealInvisible(title)}</span>
          <span class="muted small">{formatTime(changed)}</span>
        </Link>
      ))}
    </nav>
  );
}

function Delete({ id, onDeleted }: { id: string; onDeleted: () => void }): JSX.Element {
  const [asking, setAsking] = useState(false);
  const remove = (): void => void postTo(id)("delete", {}).then(onDeleted, complain);
  const buttons = <><button type="button" onClick={() => setAsking(false)}>Keep it</button><button type="button" class="primary" onClick={remove}>Delete it</button></>;
  return (
    <>
      <button type="button" onClick={() => setAsking(true)}>Delete</button>
      {asking && <Dialog title="Delete this conversation?" onClose={() => setAsking(false)} footer={buttons}><p>Its calls stay in the call log.</p></Dialog>}
    </>
  );
}

export function Chat(): JSX.Element {
  const { item: id, profile } = useRoute();
  const { generation } = useStatus();
  const { view, error } = useConversation(id);
  const listing = useApi<Listing>("chats", { when: `${generation} ${id} ${view?.running}` });
  const ready = useOwnProfile(id, view, profile);
  const [chosen, setChosen] = useState({ id, model: "" });
  const models = listing.data?.models ?? [];
  const model = [chosen.id === id ? chosen.model : "", view?.model, models[0]].find((name) => name !== undefined && models.includes(name)) ?? "";

  const send = async (text: string): Promise<void> => {
    const target = id || (await api<{ id: string }>(withQuery("chats", { profile }), {})).id;
    await postTo(target)("messages", { text, model });
    if (target !== id) navigate(href("chat", target));
  };
  const actions = (
    <>
      {view !== undefined && view.usage.input > 0 && <span class="muted small">{formatCount(view.usage.input)} tokens read, {formatCount(view.usage.output)} written</span>}
      {models.length > 0 && (
        <select aria-label="Model" value={model} onChange={(event) => setChosen({ id, model: event.currentTarget.value })}>
          {models.map((name) => <option key={name} value={name}>{name}</option>)}
        </select>
      )}
      {id !== "" && <Delete key={id} id={id} onDeleted={() => navigate(href("chat"), { replace: true })} />}
      <Link class="button" to={href("chat")}><Icon name="plus" /> New chat</Link>
    </>
  );
  const body = (): JSX.Element => {
    if (view !== undefined && ready) return <Conversation key={id} view={view} model={model} post={postTo(id)} />;
    if (error !== undefined) return <Empty title="This conversation cannot be opened">{error.message}</Empty>;
    if (id !== "") return <div class="empty" role="status">Loading…</div>;
    if (models.length === 0) {
      return <Empty title="Chat needs a model" action={<CodeBlock label="Example">{exampleModel}</CodeBlock>}>Add one to the config file, and this page picks it up. Try it needs none.</Empty>;
    }
    return <Empty title={profile === "" ? "Talk to your menu" : `Talk to the profile ${profile}`}>The model gets the tools that a client would. One that is not read-only waits for your consent.</Empty>;
  };
  return (
    <Page title="Chat" actions={actions} fill>
      <Await loaded={listing}>
        {({ chats }) => (
          <div class="chat">
            <Chats chats={chats} current={id} />
            <section class="card talk" aria-label="Chat">
              {body()}
              {models.length > 0 && <Composer key="bar" profile={profile} running={view?.running ?? false} onSend={send} onStop={() => void postTo(id)("stop", {}).catch(complain)} />}
            </section>
          </div>
        )}
      </Await>
    </Page>
  );
}

/** Round values from zero to at least `most`, for a vertical axis. */
export function valueTicks(most: number, whole: boolean): number[] {
  const rough = (most > 0 ? most : 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(([1, 2, 5].find((n) => n * power >= rough) ?? 10) * power, whole ? 1 : 0.1);
  return Array.from({ length: Math.max(Math.ceil(most / step), 1) + 1 }, (_, i) => i * step);
}

const day = 86_400;

const clock = (date: Date): string => date.toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit" });

const calendar = (date: Date, utc = false): string =>
  date.toLocaleDateString("en-GB", { day: "numeric", month: "short", ...(utc ? { timeZone: "UTC" } : {}) });

/** Names a step in full. Steps of a day or more start at midnight UTC. */
export function stepLabel(iso: string, seconds: number): string {
  const start = new Date(iso);
  const end = new Date(start.getTime() + seconds * 1000);
  if (seconds < day) return `${calendar(start)} ${clock(start)}–${clock(end)}`;
  return seconds === day ? `${calendar(start, true)} (UTC)` : `From ${calendar(start, true)} (UTC)`;
}

/** Labels at most `room` of the steps, at round times that stay put as the chart moves on. */
export function timeTicks(times: readonly string[], seconds: number, room: number): { index: number; text: string }[] {
  const least = Math.ceil(times.length / Math.max(room, 1)) * seconds;
  const round = [60, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, day, 2 * day, 7 * day];
  const every = round.find((n) => n >= least) ?? least;
  return times.flatMap((iso, index) => {
    const date = new Date(iso);
    const local = date.getTime() / 1000 - (seconds < day ? date.getTimezoneOffset() * 60 : 0);
    if (local % every >= seconds) return [];
    return [{ index, text: every < day ? clock(date) : calendar(date, seconds >= day) }];
  });
}

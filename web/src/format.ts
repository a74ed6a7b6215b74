// Quantities as people read them, rounded as the analyzer rounds them in its sentences.
import type { NumberType, StageKey } from "./data/api";

const wholeNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const exactDates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const days = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const clockTimes = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const byteUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

// The last instant that a Date can hold. A damaged log can name a later one.
const maxEpoch = 8.64e15;

export const count = (value: number) => wholeNumbers.format(value);

export const counted = (value: number, noun: string, plural = `${noun}s`) =>
  `${count(value)} ${value === 1 ? noun : plural}`;

export function bytes(value: number) {
  let unit = 0;
  for (; unit + 1 < byteUnits.length && value >= 1023.5; ++unit) value /= 1024;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : 1)} ${byteUnits[unit] ?? ""}`;
}

export function time(ms: number) {
  if (ms < 999.5) return `${ms.toFixed(0)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(ms / 60_000);
  return `${count(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

export const signedTime = (ms: number) => `${ms < 0 ? "−" : "+"}${time(Math.abs(ms))}`;

export function coreHours(hours: number) {
  if (hours < 0.001) return hours > 0 ? "under 0.001" : "0";
  return hours < 9.95 ? hours.toPrecision(2) : count(hours);
}

export function money(amount: number, currency: string) {
  if (amount < 0.01) return `under 0.01 ${currency}`;
  return `${amount < 100 ? amount.toFixed(2) : count(amount)} ${currency}`;
}

export const share = (value: number) => `${(value * 100).toFixed(value > 0 && value < 0.0095 ? 1 : 0)}%`;
export const ratio = (value: number) => `${value < 9.95 ? value.toFixed(1) : count(value)}×`;

const instantIn = (format: Intl.DateTimeFormat) => (epoch: number) =>
  epoch > 0 && epoch < maxEpoch ? format.format(epoch) : "unknown";

export const date = instantIn(dates);
const exactDate = instantIn(exactDates);
export const day = instantIn(days);
export const clock = instantIn(clockTimes);

const months = "January February March April May June July August September October November December".split(" ");
const utcInstant = new RegExp(String.raw`\b(\d\d?) (${months.join("|")}) (\d{4}) at (\d\d:\d\d)(:\d\d)? UTC`, "g");

// The analyzer's sentences give instants in UTC. Beside a chart in local time, they would name another day.
export const withLocalDates = (sentence: string) =>
  sentence.replace(utcInstant, (_, day: string, month: string, year: string, minute: string, second?: string) => {
    const calendarDay = [year, months.indexOf(month) + 1, day].map((part) => String(part).padStart(2, "0")).join("-");
    return (second ? exactDate : date)(Date.parse(`${calendarDay}T${minute}${second ?? ""}Z`));
  });

const formats: Record<NumberType, (value: number) => string> = {
  count,
  bytes,
  milliseconds: time,
  nanoseconds: (ns) => time(ns / 1e6),
  epoch: clock,
  share,
  ratio,
};

export const quantity = (value: number, type: NumberType) => formats[type](value);

export const stageName = ({ stageId, attemptId }: StageKey) =>
  attemptId > 0 ? `${stageId}.${attemptId}` : `${stageId}`;

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

// "hot-key" and "FAILED" as "Hot key" and "Failed".
export const words = (name: string) => capitalised(name.toLowerCase().replaceAll("-", " ").replace(/^gc\b/, "GC"));

// As SQL writes it: 42, NULL or (42, 'eu').
export function keyText(values: (string | number | bigint | boolean | null)[]) {
  const text = values.map((value) => (typeof value === "string" ? `'${value}'` : String(value ?? "NULL"))).join(", ");
  return values.length > 1 ? `(${text})` : text;
}

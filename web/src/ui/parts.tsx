import type { ComponentChildren } from "preact";
import { openHref } from "../state/route";
import { percent, width } from "./format";
import { Icon, type IconName } from "./Icon";

export type Tone = "good" | "wait" | "bad" | "plain";

const ICONS: Record<Tone, IconName | undefined> = { good: "check", wait: "clock", bad: "warning", plain: undefined };

export function toneOf(status: string): Tone {
  if (/^(Running|Ready|Bound|Active|Available|Complete|True)$/.test(status)) return "good";
  if (/Err|Fail|BackOff|NotReady|Unreachable|Unknown|Lost|Evicted|Killed|Exceeded/.test(status)) return "bad";
  return /Pending|Creating|Init|Gated|Terminating|Cordoned|Suspended/.test(status) ? "wait" : "plain";
}

export function Badge({ text, tone = toneOf(text) }: { text: string; tone?: Tone }) {
  const icon = text === "Cordoned" ? "ban" : ICONS[tone];
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {text}
    </span>
  );
}

export function Notice({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon name={tone === "good" ? "check" : "warning"} />
      <div>{children}</div>
    </div>
  );
}

export const Failure = ({ error }: { error?: string }) => (error ? <Notice tone="bad">{error}</Notice> : null);

export function Bar({ share }: { share: number }) {
  return (
    <span class="bar" aria-hidden="true">
      <span class={share > 1 ? "over" : ""} style={width(share)} />
    </span>
  );
}

export function Share({ share }: { share: number }) {
  return (
    <span class="share">
      <Bar share={share} />
      {percent(share)}
    </span>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section">
      <header>
        <h3>{title}</h3>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Scrolls sideways, by keyboard too. */
export function Scroller({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: only a focused region scrolls by keyboard.
    <section class="scroller" aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

/** Text such as a taint, which wraps at its punctuation. */
export const breakable = (text: string) => text.split(/(?<=[/=:])/).flatMap((part) => [part, <wbr key={part} />]);

export const NodeLink = ({ name }: { name: string }) => <a href={openHref("nodes", "", name)}>{name}</a>;

interface ChoiceProps {
  label: string;
  value: string;
  options: [value: string, text: string][];
  onChange(value: string): void;
}

export function Select({ label, value, options, onChange }: ChoiceProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {options.map(([option, text]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Segments({ label, value, options, onChange }: ChoiceProps) {
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

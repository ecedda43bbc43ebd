/** The addon, whose source is in `src/`. Its failures go through `typed` in `errors.ts`. */

import { existsSync } from "node:fs";
import { join } from "node:path";

export interface Settings {
  set(name: string, text: string): void;
  setClock(clock: ManualClock): void;
  setAbove(highest: bigint): void;
  layout(): Layout;
  open(): Promise<Generator>;
}

export interface Generator {
  drawInto(slot: BigUint64Array): () => void;
  idsAtHand(count: number): BigUint64Array;
  tryNextId(): bigint;
  nextIdSoon(): bigint;
  nextIdLater(): Promise<bigint>;
  layout(): Layout;
  hasStore(): boolean;
  health(): {
    ready: boolean;
    problem?: string;
    mayHaveRepeated: boolean;
    node?: number;
    leaseLeftMs?: number;
    fingerprint?: string;
  };
  close(): Promise<void>;
}

export interface Layout {
  names(): string[];
  decode(id: bigint): bigint[];
  range(start: number, end: number): [bigint, bigint];
  text(): string;
}

export interface Keys {
  mask(id: bigint, prefix: string): string;
  unmask(text: string, prefix: string): bigint;
}

export interface ManualClock {
  now(): number;
  set(unixMs: number): void;
}

interface Addon {
  Settings: new (fromEnv: boolean) => Settings;
  Keys: new (keys: string) => Keys;
  ManualClock: new (unixMs: number) => ManualClock;
  uuid7(): string;
  uuid7Time(uuid: string): number;
  uuid7Range(start: number, end: number): [string, string];
  ulid(): string;
  ulidTime(ulid: string): number;
  ulidRange(start: number, end: number): [string, string];
  toText(id: bigint, encoding: string): string;
  fromText(text: string, encoding: string): bigint;
  toPrefixed(id: bigint, prefix: string): string;
  fromPrefixed(text: string, prefix: string): bigint;
  toTypeId(uuid: string, prefix: string): string;
  fromTypeId(text: string, prefix: string): string;
  listen(): void;
  takeEvent(): ["info" | "warn" | "error", string] | null;
  afterRestore(): void;
  beforeExit(): void;
}

function load(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  const path = join(__dirname, `rimeid.${platform}.node`);
  if (!existsSync(path)) {
    throw new Error(`rimeid has no ${path}: pack it on ${platform}, and have any bundler treat it as external`);
  }
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports as Addon;
}

export const addon = load();
addon.listen();

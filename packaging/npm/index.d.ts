export interface Options {
  /**
   * A release of the fake, such as `1.3.3`, or a real agy: `release@1.5.20`, `agy` or a path.
   * By default that of `agy-conform exec --as`, or else the newest fake.
   */
  version?: string;
  /** One of `agy-conform situations`. */
  situation?: string;
  /** The path of a script, or its content. */
  script?: string | URL | Record<string, unknown>;
  /** A seed. With it the fake keeps a real agy's pace, and varies what agy varies by chance. */
  realistic?: number;
}

/** One line of the journal. */
export interface Call {
  id: string;
  pid: number;
  version: string;
  args: string[];
  cwd: string;
  terminal: boolean;
  stdin: string | null;
  prompts: string[];
  earlier_outcomes: string[];
  conversation_id: string | null;
  deadline_seconds: number | null;
  situation: string | null;
  happened: boolean;
  outcome: string;
  note: string | null;
  exit: number | null;
}

export interface FakeAgy {
  readonly path: string;
  readonly version: string;
  readonly home: string;
  readonly journal: string;
  /** This process's environment, with the fake first on PATH and a HOME of its own. */
  readonly env: Record<string, string>;
  /** The calls so far, in the order in which they started. */
  readonly calls: Call[];
  /** Removes its files, which ends its processes. It also happens when this process exits. */
  readonly remove: () => void;
  [Symbol.dispose](): void;
}

/** Writes a fake agy into a new temporary folder. Throws on a bad option, or if the fake cannot run there. */
export function fakeAgy(options?: Options): FakeAgy;

/** The path of this package's `agy-conform`. */
export function binary(): string;

import { type Program, start } from "./program";

/** `spile-sandbox` and its control API, which docs/reference/sandbox.md describes. */
export class Sandbox {
  readonly program: Program;

  static async start(orders: number): Promise<Sandbox> {
    return new Sandbox(await start("spile-sandbox", ["--exit-with-stdin", `--orders=${orders}`]));
  }

  private constructor(program: Program) {
    this.program = program;
  }

  /** The settings of a source that reads from here. */
  source(type: "odata" | "abap") {
    return { type, url: this.program.url, client: "100", user: "EXTRACT", password: "sandbox" };
  }

  async control(path: string, body?: object) {
    const response = await fetch(`${this.program.url}/sandbox/${path}`, {
      method: body ? "POST" : "GET",
      headers: { Connection: "close" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  /** The truth, as exact texts. */
  async rows(set: string, ...columns: string[]): Promise<string[][]> {
    return (await this.control(`rows?set=${set}&columns=${columns}`)).rows;
  }
}

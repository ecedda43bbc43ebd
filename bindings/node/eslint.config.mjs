import js from "@eslint/js";
import ts from "typescript-eslint";

export default [
  { ignores: ["dist", "test/out"] },
  js.configs.recommended,
  ...ts.configs.recommended,
  { languageOptions: { globals: { console: "readonly", performance: "readonly", process: "readonly" } } },
];

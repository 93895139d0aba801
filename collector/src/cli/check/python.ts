export function pythonEnvironment(_folder: string, _environment: NodeJS.ProcessEnv): Record<string, string> {
  return {};
}

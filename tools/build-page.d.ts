export const PAGE_MODULE: string;
export function bundlePage(): Promise<{ source: string }>;

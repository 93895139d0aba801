import { skipToken, useQuery } from '@tanstack/react-query';
import { ApiError, apiUrl, get } from './client';
import type { Diff, ImportReport, Provenance } from './types';

export const useProvenance = (id: string) =>
  useQuery({
    queryKey: ['provenance', id],
    queryFn: () => get<Provenance>(`conversations/${encodeURIComponent(id)}/provenance`),
  });

export const useDiff = (a: string | null, b: string | null) =>
  useQuery({ queryKey: ['diff', a, b], queryFn: a && b ? () => get<Diff>('diff', { a, b }) : skipToken });

/** Through XMLHttpRequest, since fetch cannot say how much it has sent. */
export function importFile(file: File, onProgress: (share: number) => void): Promise<ImportReport> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', apiUrl('imports'));
    request.setRequestHeader('content-type', 'application/octet-stream');
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onerror = () => reject(new Error('The upload broke off'));
    request.onload = () => {
      const { status, response } = request;
      if (status === 200 && response) resolve(response);
      else reject(new ApiError(status, response?.message ?? `HTTP ${status}`));
    };
    request.send(file);
  });
}

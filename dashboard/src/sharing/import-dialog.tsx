import { useQueryClient } from '@tanstack/react-query';
import { CircleCheck, TriangleAlert, Upload } from 'lucide-react';
import { useRef, useState } from 'react';
import { Link } from 'react-router';
import { describeImport } from '../../../collector/src/format/imports';
import { ApiError } from '../api/client';
import { importFile } from '../api/sharing';
import type { ImportReport } from '../api/types';
import { paths } from '../shell/paths';
import { Dialog } from '../ui/dialog';
import './sharing.css';

const LINKED_CONVERSATIONS = 5;

interface Job {
  key: number;
  name: string;
  share: number;
  report?: ImportReport;
  error?: string;
}

export default function ImportDialog({ onClose }: { onClose(): void }) {
  const client = useQueryClient();
  const [jobs, setJobs] = useState<Job[]>([]);
  const [isOver, setOver] = useState(false);
  const queue = useRef({ count: 0, done: Promise.resolve() });

  function add(file: File) {
    const key = queue.current.count++;
    const change = (changes: Partial<Job>) =>
      setJobs((all) => all.map((job) => (job.key === key ? { ...job, ...changes } : job)));
    setJobs((all) => [{ key, name: file.name, share: 0 }, ...all]);
    queue.current.done = queue.current.done.then(async () => {
      try {
        change({ report: await importFile(file, (share) => change({ share })) });
        void client.invalidateQueries();
      } catch (error) {
        change({ error: error instanceof ApiError ? error.message : 'the file or the collector could not be reached' });
      }
    });
  }

  return (
    <Dialog title="Import" onClose={onClose}>
      <label className="drop" data-over={isOver}>
        <Upload className="format-icon" />
        <span className="format-label">Choose files, or drop them here</span>
        <span className="share-note">An a2ascope export, OTLP, a Jaeger download or a HAR file, gzipped or not</span>
        {/* It covers its label, so that the browser itself takes what is dropped. */}
        <input
          className="drop-input"
          type="file"
          multiple
          onDragEnter={() => setOver(true)}
          onDragLeave={() => setOver(false)}
          onDrop={() => setOver(false)}
          onChange={({ target }) => {
            for (const file of target.files ?? []) add(file);
            target.value = '';
          }}
        />
      </label>
      <p className="share-note">What is imported is history: it pages nobody, and changes no agent's health.</p>
      <ul className="jobs" aria-label="Files" aria-live="polite">
        {jobs.map((job) => (
          <JobRow key={job.key} job={job} />
        ))}
      </ul>
    </Dialog>
  );
}

function JobRow({ job: { name, share, report, error } }: { job: Job }) {
  const problems = error ? [error] : (report?.problems ?? []);
  const tone = error ? 'bad' : problems.length > 0 ? 'warn' : report ? 'good' : 'neutral';
  const Icon = problems.length > 0 ? TriangleAlert : report ? CircleCheck : Upload;
  const ids = report?.conversationIds.slice(0, LINKED_CONVERSATIONS) ?? [];
  return (
    <li className="job" data-tone={tone}>
      <Icon className="job-icon" />
      <bdi className="format-label truncate">{name}</bdi>
      {!report && !error && <progress className="job-progress" aria-label={`Importing ${name}`} value={share} />}
      {report && <p>{describeImport(report)}</p>}
      {[...new Set(problems)].map((problem) => (
        <p key={problem} className="job-problem" role="alert">
          {problem[0]?.toUpperCase() + problem.slice(1)}
        </p>
      ))}
      {ids.length > 0 && (
        <p className="job-links">
          {ids.map((id) => (
            <Link key={id} className="link" to={paths.conversation(id)}>
              Open {ids.length === 1 ? 'the conversation' : id.slice(0, 8)}
            </Link>
          ))}
        </p>
      )}
    </li>
  );
}

// A large folder through the command line, beside the library's push of the same prompts as data.
import { runJob } from '../harness/run-job.js';
import { jobs } from '../jobs/files.js';

async function costsOf(name, size) {
  const job = jobs.find((it) => it.name === name);
  const url = new URL('../jobs/files.js', import.meta.url);
  const { costs, failures } = await runJob(url, { ...job, size, http: undefined }, {});
  if (Object.keys(failures).length > 0) throw new Error(`${name}: ${JSON.stringify(failures)}`);
  return costs;
}

export const rows = ['one schema', 'a schema each'].flatMap((schemas) => {
  let baseline;
  return ['Push', 'Check'].map((command) => ({
    name: `${command} # files, ${schemas}`,
    size: 20_000,
    async measure(size) {
      const { cli, library } = await costsOf(`${command} # files, ${schemas}`, size);
      baseline ??= (library ?? (await costsOf(`Push # files, ${schemas}`, size)).library).micros;
      return [
        { unit: 'micros', value: cli.micros, against: "the library's push", baseline, limit: 1.5 },
        { unit: 'megabytes', value: cli.megabytes, limit: 500 },
      ];
    },
  }));
});

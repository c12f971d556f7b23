// Stands in for actions/upload-artifact, which no package registry carries, on the same libraries.
import { statSync } from "node:fs";
import { dirname } from "node:path";
import artifact, { ArtifactNotFoundError } from "@actions/artifact";
import * as core from "@actions/core";
import * as glob from "@actions/glob";

const name = core.getInput("name");
const pattern = core.getInput("path", { required: true });
const globber = await glob.create(pattern, {
  excludeHiddenFiles: !core.getBooleanInput("include-hidden-files"),
});
const files = (await globber.glob()).filter((path) => statSync(path).isFile());

// The archive's root is the deepest folder that holds everything asked for.
const searched = globber.getSearchPaths();
const holds = (folder) => (path) => `${path}/`.startsWith(`${folder}/`);
let root = files.includes(searched[0]) ? dirname(searched[0]) : searched[0];
while (root !== "/" && !searched.every(holds(root))) root = dirname(root);

if (files.length === 0) {
  const tell = { warn: core.warning, error: core.setFailed, ignore: core.info };
  tell[core.getInput("if-no-files-found")](`No files match ${pattern}`);
} else {
  if (core.getBooleanInput("overwrite")) {
    await artifact.deleteArtifact(name).catch((error) => {
      if (!(error instanceof ArtifactNotFoundError)) throw error;
    });
  }
  const retentionDays = parseInt(core.getInput("retention-days") || "0");
  if (Number.isNaN(retentionDays)) throw new Error("retention-days is not a number");
  const { id, digest } = await artifact.uploadArtifact(name, files, root, {
    retentionDays: retentionDays || undefined,
    compressionLevel: parseInt(core.getInput("compression-level")),
    skipArchive: !core.getBooleanInput("archive"),
  });
  const { GITHUB_SERVER_URL, GITHUB_REPOSITORY, GITHUB_RUN_ID } = process.env;
  const run = `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}/actions/runs/${GITHUB_RUN_ID}`;
  core.setOutput("artifact-id", id);
  core.setOutput("artifact-digest", digest);
  core.setOutput("artifact-url", `${run}/artifacts/${id}`);
}

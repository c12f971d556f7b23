// Stands in for actions/download-artifact, for one named artifact of the same run.
import { resolve } from "node:path";
import artifact from "@actions/artifact";
import * as core from "@actions/core";

const found = await artifact.getArtifact(core.getInput("name", { required: true }));
await artifact.downloadArtifact(found.artifact.id, { path: resolve(core.getInput("path")) });

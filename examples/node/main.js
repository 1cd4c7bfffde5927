// This program makes the calls that a producer, a consumer and a CI job make, with a stock gRPC
// library. Run it from the repository's root; docs/clients.md explains it.
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const protos = protoLoader.loadSync("streamschema/v1/registry.proto", { includeDirs: ["proto"], defaults: true });
const { RegistryService } = grpc.loadPackageDefinition(protos).streamschema.v1;
const server = process.env.REGISTRY_SERVER ?? "127.0.0.1:50051";
// A token must not cross the network in the clear.
const needsTLS = process.env.REGISTRY_TOKEN && !/^(localhost|127\.0\.0\.1|\[::1\]):\d+$/.test(server);
const registry = new RegistryService(server, needsTLS ? grpc.credentials.createSsl() : grpc.credentials.createInsecure());

// call sends one request, with the token if there is one, and waits for the reply.
function call(method, request) {
  const metadata = new grpc.Metadata();
  if (process.env.REGISTRY_TOKEN) {
    metadata.set("authorization", `Bearer ${process.env.REGISTRY_TOKEN}`);
  }
  return promisify(registry[method]).call(registry, request, metadata, { deadline: Date.now() + 30_000 });
}

// A producer looks up the schema that it was built with, and puts the id in each record.
const { version } = await call("LookupSchema", {
  stream: "orders",
  schemaJson: readFileSync("examples/orders.json", "utf8"),
});
console.log(`producer: writes ${version.stream}@${version.branch}:${version.number} with schema id ${version.schemaId}`);

// A consumer declares what it reads, and fetches each record's schema by that id.
await call("DeclareConsumer", { stream: "orders", name: "search", fields: ["id"], contact: "#search" });
const { schema } = await call("GetSchema", { schemaId: version.schemaId });
console.log(`consumer: reads ${schema.fields.length} fields, with the key [${schema.keyFieldNames}]`);

// A check writes nothing, and its refusal is an ordinary reply.
const check = await call("CheckSchema", {
  stream: "orders",
  schemaJson: readFileSync("examples/orders-long-key.json", "utf8"),
});
console.log(`allowed: ${check.allowed}`);
for (const finding of check.findings) {
  console.log(`${finding.rule}: ${finding.message}`);
}

registry.close();

// Serializes a key and a value with Confluent's client, reads them back, and prints both forms.
const { SchemaRegistryClient, AvroSerializer, AvroDeserializer, SerdeType } = require("@confluentinc/schemaregistry");

async function main([url, topic, key, value]) {
  const client = new SchemaRegistryClient({ baseURLs: [url] });
  for (const [type, json] of [[SerdeType.KEY, key], [SerdeType.VALUE, value]]) {
    const bytes = await new AvroSerializer(client, type, { useLatestVersion: true }).serialize(topic, JSON.parse(json));
    const back = await new AvroDeserializer(client, type, {}).deserialize(topic, bytes);
    console.log(bytes.toString("hex"), JSON.stringify(back));
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exitCode = 1;
});

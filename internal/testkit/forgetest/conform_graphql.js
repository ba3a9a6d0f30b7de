// Reads one exchange a line, and writes for each what is wrong with it by GitHub's schema, or "".
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { isDeepStrictEqual } = require("node:util");
const graphql = require("graphql");

const published = JSON.parse(readFileSync("@octokit/graphql-schema/schema.json", "utf8"));
const schema = graphql.buildClientSchema(published.data ?? published, { assumeValid: true });

function requestErrors(document, variables) {
  const errors = graphql.validate(schema, document);
  const definitions = graphql.getOperationAST(document).variableDefinitions;
  return errors.length > 0 ? errors : (graphql.getVariableValues(schema, definitions, variables).errors ?? []);
}

// An answer is valid if running the operation on it gives it back, with no field missing, added or converted.
function answerFault(document, variables, data) {
  const result = graphql.executeSync({
    schema, document, variableValues: variables, rootValue: data,
    typeResolver: (value, _context, _info, type) => value.__typename ?? schema.getPossibleTypes(type)[0].name,
  });
  if (result.errors) {
    return `the answer: ${result.errors.join("; ")}`;
  }
  const expected = JSON.stringify(result.data);
  return isDeepStrictEqual(JSON.parse(expected), data) ? "" : `the answer: ${JSON.stringify(data)} should be ${expected}`;
}

function fault({ request, answer }) {
  const document = graphql.parse(request.query);
  const errors = requestErrors(document, request.variables);
  if (errors.length > 0) {
    return `the request: ${errors.join("; ")}`;
  }
  return answer?.data ? answerFault(document, request.variables, answer.data) : "";
}

createInterface({ input: process.stdin }).on("line", (line) => {
  try {
    console.log(JSON.stringify(fault(JSON.parse(line))));
  } catch (error) {
    console.log(JSON.stringify(String(error)));
  }
});

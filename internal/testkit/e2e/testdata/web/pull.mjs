// Its argument is a run that has succeeded, on a server that opens pull requests.
import { browse, press, region, visit } from "./browser.mjs";

await browse(async (page) => {
  await visit(page, `runs/${process.argv[2]}`);
  const next = region(page, "Next step");
  await press(next, "Open a pull request");
  console.log(await next.getByRole("link", { name: "Pull request" }).getAttribute("href"));
});

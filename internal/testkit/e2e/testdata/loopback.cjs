// Makes a server that would listen on every interface take a free port of the loopback, and print it.
const { Server } = require("node:net");
const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("loopback port " + this.address().port + "."));
};

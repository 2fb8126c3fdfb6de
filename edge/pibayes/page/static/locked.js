// The Pi's own screen can neither print nor download. Its browser says so by opening "/?locked".

if (new URLSearchParams(location.search).has("locked")) sessionStorage.isLocked = "yes";
document.body.classList.toggle("locked", Boolean(sessionStorage.isLocked));
